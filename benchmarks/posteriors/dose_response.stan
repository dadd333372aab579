// A Hill curve.
data {
  int<lower=0> N;
  vector<lower=0>[N] dose;
  vector[N] response;
}
parameters {
  real bottom;
  real top;
  real<lower=0> ec50;
  real<lower=0> hill;
  real<lower=0> sigma;
}
transformed parameters {
  vector[N] mu;
  for (n in 1:N) {
    mu[n] = bottom + (top - bottom) / (1 + (ec50 / dose[n]) ^ hill);
  }
}
model {
  bottom ~ normal(0, 20);
  top ~ normal(100, 20);
  ec50 ~ lognormal(0, 2);
  hill ~ lognormal(0, 0.5);
  sigma ~ normal(0, 10);
  response ~ normal(mu, sigma);
}
