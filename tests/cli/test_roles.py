def test_a_role_is_shown_and_can_be_set(cli, league):
    words = ["--formula", "x1 + I(x2 >= 0)", "--role", "I(x2 >= 0)=trait"]
    table = cli("fit --method map --format csv", league, *words).csv()
    assert table["role"].tolist() == ["condition", "trait"]
    out = " ".join(cli("fit --method map", league, *words).out.split())
    assert "Strength holds 'x1' equal for all." in out
    assert "includes each item's own 'x2 >= 0'" in out


def test_a_wrong_role_or_term_is_refused(cli, league):
    words = "fit --formula x1 --method map --role"
    assert "TERM=ROLE" in cli(f"{words} x1", league).refusal()
    assert "'condition', 'trait'" in cli(f"{words} x1=kind", league).refusal()
    assert "--role names 'x9'" in cli(f"{words} x9=trait", league).refusal()
