# Simulate the tables in this folder, and record what R makes of them in results.json.
# Run `Rscript make.R` here. It needs survival, BradleyTerry2 and jsonlite.
suppressMessages({
  library(survival)
  library(BradleyTerry2)
})
set.seed(1)
items <- sprintf("p%02d", 1:10)
strength <- setNames(rnorm(length(items), sd = 0.8), items)
gumbel <- function(n) -log(rexp(n))
kept <- function(table, file) {
  write.csv(table, file, row.names = FALSE, quote = FALSE, na = "")
  read.csv(file)
}

# Races of three to six. In every third, all but the first two are unranked.
races <- do.call(rbind, lapply(1:60, function(contest) {
  item <- sample(items, sample(3:6, 1))
  x1 <- round(rnorm(length(item)), 2)
  x2 <- rbinom(length(item), 1, 0.4)
  rank <- rank(-(strength[item] + 0.7 * x1 - 0.4 * x2 + gumbel(length(item))))
  if (contest %% 3 == 0) rank[rank > 2] <- NA
  data.frame(contest, item, rank, x1, x2)
}))
races <- kept(races, "races.csv")

# Matches with a covariate for each side, some draws, and a count of identical matches.
matches <- do.call(rbind, lapply(1:150, function(match) {
  side <- sample(items, 2)
  x <- round(rnorm(2), 2)
  score <- strength[side] + 0.5 * x
  outcome <- sample(c("a", "b", "draw"), 1, prob = exp(c(score, mean(score) - 0.5)))
  data.frame(a = side[1], b = side[2], outcome, a_x = x[1], b_x = x[2], weight = sample(3, 1))
}))
matches <- kept(matches, "matches.csv")

# A column per item but the first, whose strength is zero until they are centred.
dummies <- function(item) 1 * outer(item, items[-1], "==")

# From coefficients that are those strengths, and then the effects.
estimates <- function(fit, terms, log_likelihood, used = seq_len(length(items) - 1 + length(terms))) {
  values <- coef(fit)[used]
  covariance <- vcov(fit)[used, used]
  own <- seq_len(length(items) - 1)
  centring <- (diag(length(items)) - 1 / length(items))[, -1]
  named <- function(numbers, names) as.list(setNames(as.vector(numbers), names))
  list(
    strengths = named(centring %*% values[own], items),
    strength_sd = named(sqrt(diag(centring %*% covariance[own, own] %*% t(centring))), items),
    effects = named(values[-own], terms),
    effect_sd = named(sqrt(diag(covariance)[-own]), terms),
    log_likelihood = as.numeric(log_likelihood)
  )
}
results <- list(versions = list(
  R = as.character(getRversion()),
  survival = as.character(packageVersion("survival")),
  BradleyTerry2 = as.character(packageVersion("BradleyTerry2"))
))
tight <- glm.control(epsilon = 1e-14, maxit = 100)

# Plackett-Luce is Cox's model with a stratum per race, and the unranked censored last.
races$time <- ifelse(is.na(races$rank), 99, races$rank)
cox <- function(rows) {
  fit <- coxph(
    Surv(time, !is.na(rank)) ~ dummies(item) + x1 + x2 + strata(contest), rows,
    control = coxph.control(eps = 1e-11)
  )
  estimates(fit, c("x1", "x2"), fit$loglik[2])
}
results$coxph <- cox(races)
results$coxph_of_the_ranked <- cox(races[!is.na(races$rank), ])

# Each race broken into its decided pairs.
pairs <- merge(races, races, by = "contest", suffixes = c("", "_other"))
pairs <- transform(
  pairs[pairs$item < pairs$item_other & pairs$time != pairs$time_other, ],
  won = time < time_other, d1 = x1 - x1_other, d2 = x2 - x2_other, pair = paste(item, item_other)
)
fit <- clogit(
  won ~ d1 + d2 + strata(pair), pairs, method = "exact", control = coxph.control(eps = 1e-11)
)
results$clogit <- list(
  effects = list(x1 = coef(fit)[[1]], x2 = coef(fit)[[2]]),
  effect_sd = list(x1 = sqrt(vcov(fit)[1, 1]), x2 = sqrt(vcov(fit)[2, 2])),
  log_likelihood = fit$loglik[2]
)
for (link in c("logit", "probit")) {
  fit <- glm(
    won ~ 0 + I(dummies(item) - dummies(item_other)) + d1 + d2, binomial(link), pairs,
    control = tight
  )
  results[[paste0("pairs_", link)]] <- estimates(fit, c("x1", "x2"), logLik(fit))[c(1, 3, 5)]
}

decided <- matches[matches$outcome != "draw", ]
side <- function(item, x) data.frame(item = factor(item, items), x)
fit <- BTm(
  1 * (decided$outcome == "a"), side(decided$a, decided$a_x), side(decided$b, decided$b_x),
  ~ item + x, id = "item", weights = decided$weight, control = tight
)
results$BTm <- estimates(fit, "x", -deviance(fit) / 2)

# Davidson's draws as a log-linear model: a count per outcome, and a free total per match.
n <- nrow(matches)
a <- cbind(dummies(matches$a), matches$a_x)
b <- cbind(dummies(matches$b), matches$b_x)
design <- cbind(rbind(a, b, (a + b) / 2), rep(0:1, c(2 * n, n)))
count <- matches$weight * (rep(c("a", "b", "draw"), each = n) == matches$outcome)
fit <- glm(count ~ 0 + design + factor(rep(1:n, 3)), poisson, control = tight)
results$davidson <- estimates(fit, "x", sum(count * log(fitted(fit) / matches$weight)))
results$davidson$log_draw <- coef(fit)[[ncol(design)]]

jsonlite::write_json(results, "results.json", auto_unbox = TRUE, digits = 10, pretty = TRUE)
