// One normal distribution.
data {
  int<lower=0> N;
  vector[N] y;
}
parameters {
  real mu;
  real<lower=0> sigma;
}
model {
  mu ~ normal(0, 100);
  sigma ~ normal(0, 100);
  y ~ normal(mu, sigma);
}
