// Counts with variance mu + mu^2 / phi.
data {
  int<lower=0> N;
  array[N] int<lower=0> count;
}
parameters {
  real<lower=0> mu;
  real<lower=0> phi;
}
model {
  mu ~ lognormal(2, 1);
  phi ~ lognormal(1, 1);
  count ~ neg_binomial_2(mu, phi);
}
