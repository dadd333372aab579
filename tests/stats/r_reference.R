# Writes r_reference.json: draws, and what R's loo and posterior packages compute from them.
# Run from this folder with `Rscript r_reference.R`; it needs loo, posterior and jsonlite.
set.seed(1)

# Unit-variance AR(1) draws by (draw, chain).
ar <- function(draws, chains, rho) {
  replicate(chains, as.numeric(stats::filter(rnorm(draws) * sqrt(1 - rho^2), rho, "recursive", init = rnorm(1))))
}

# Three outliers give high Pareto k.
y <- c(round(rnorm(22), 2), 3.6, -5, 7.5)

# The log likelihood is student_t(y | df, mu, sigma), so the tests rebuild it from two short arrays.
criteria <- function(draws, chains, df, centre, scale, spread) {
  mu <- round(centre + spread * ar(draws, chains, 0.6), 4)
  sigma <- round(scale * exp(0.5 * spread * ar(draws, chains, 0.3)), 4)
  log_lik <- vapply(y, function(value) dt((value - mu) / sigma, df, log = TRUE) - log(sigma), mu)
  r_eff <- apply(exp(log_lik), 3, posterior::ess_mean) / (draws * chains)
  loos <- suppressWarnings(lapply(list(one = 1, low = 0.3, chains = r_eff), function(r) loo::loo(log_lik, r_eff = r)))
  list(df = df, mu = t(mu), sigma = t(sigma), loo = loos, waic = suppressWarnings(loo::waic(log_lik)))
}
describe <- function(result) {
  list(
    elpd = result$estimates[1, 1], se = result$estimates[1, 2], p = result$estimates[2, 1],
    deviance = result$estimates[3, 1], deviance_se = result$estimates[3, 2],
    pointwise = result$pointwise[, 1], pareto_k = result$diagnostics$pareto_k
  )
}
models <- list(
  light = criteria(250, 4, df = 200, centre = 0.2, scale = 1.8, spread = 0.4),
  heavy = criteria(250, 4, df = 1, centre = 0, scale = 0.8, spread = 0.2),
  narrow = criteria(250, 4, df = 200, centre = 0, scale = 0.7, spread = 0.15),
  short = criteria(51, 2, df = 30, centre = 0.1, scale = 1.5, spread = 0.3),
  tiny = criteria(16, 1, df = 30, centre = 0.1, scale = 1.5, spread = 0.3)
)

comparison <- function(results) {
  elpd <- sapply(results, function(result) result$pointwise[, 1])
  differences <- loo::loo_compare(results)
  named <- function(weights) as.list(setNames(as.numeric(weights), names(results)))
  list(
    diff = as.list(differences[, "elpd_diff"]), dse = as.list(differences[, "se_diff"]),
    stacking = named(loo::stacking_weights(elpd, optim_control = list(reltol = 1e-14))),
    akaike = named(loo::pseudobma_weights(elpd, BB = FALSE)),
    pseudo_bma_plus = named(loo::pseudobma_weights(elpd, BB = TRUE, BB_n = 200000))
  )
}

chains <- lapply(list(
  independent = ar(200, 4, 0),
  sticky = ar(200, 4, 0.95),
  antithetic = ar(200, 4, -0.7),
  shifted = sweep(ar(200, 4, 0.3), 2, c(0, 0, 0, 1), "+"),
  unequal_scales = sweep(ar(200, 4, 0.3), 2, c(1, 1, 1, 4), "*"),
  cauchy = ar(200, 4, 0.3) / ar(200, 4, 0.3),
  counts = matrix(rpois(800, 3), 200),
  indicator = matrix(rbinom(800, 1, 0.3), 200),
  one_chain = ar(300, 1, 0.5),
  odd_length = sweep(ar(101, 3, 0.5), 2, c(1, 1, 3), "*")
), round, 3)
convergence <- function(x) {
  suppressWarnings(list(
    draws = t(x), mean = mean(x), sd = sd(x), q5 = quantile(x, 0.05, names = FALSE), q50 = median(x),
    q95 = quantile(x, 0.95, names = FALSE), mcse = posterior::mcse_mean(x), ess_bulk = posterior::ess_bulk(x),
    ess_tail = posterior::ess_tail(x), r_hat = posterior::rhat(x)
  ))
}

compared <- models[c("light", "heavy", "narrow")]
reference <- list(
  versions = list(
    R = R.version.string, loo = format(packageVersion("loo")), posterior = format(packageVersion("posterior"))
  ),
  y = y,
  models = lapply(models, function(model) {
    c(model[c("df", "mu", "sigma")], list(loo = lapply(model$loo, describe), waic = describe(model$waic)))
  }),
  comparison = list(
    loo = comparison(lapply(compared, function(model) model$loo$one)),
    waic = comparison(lapply(compared, function(model) model$waic))
  ),
  convergence = lapply(chains, convergence)
)
jsonlite::write_json(reference, "r_reference.json", digits = I(13), auto_unbox = TRUE, na = "string", null = "null")
