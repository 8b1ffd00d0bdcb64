// Bring the page to life. Without this, it still shows its findings, plots and first rows.

const WIDGETS = {
  pair: pairWidget,
  leaderboard: leaderboardWidget,
  history: historyWidget,
  referees: refereesWidget,
};

async function start(packed) {
  const tables = await Promise.all(Array.from(document.querySelectorAll(".br-table"), Table.of));
  const data = await unpacked(packed);
  if (data.scores) data.scores = new Scores(data.scores);
  for (const box of document.querySelectorAll("[data-script]")) {
    WIDGETS[box.dataset.script](box, data, tables);
  }
  keepInStep(tables);
  return data;
}

const started = start(document.currentScript.dataset.page);
