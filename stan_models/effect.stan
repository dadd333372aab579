// Measurements of an effect mu, with a known error of 1.
data {
  int<lower=0> N;
  vector[N] y;
  real<lower=0> prior_sd;
}
parameters {
  real mu;
}
model {
  mu ~ normal(0, prior_sd);
  y ~ normal(mu, 1);
}
