// outcomes: y 1
// check: units
functions {
  real spread_lpdf(vector y, real s) {
    return -sd(y) / s - log(s);
  }
}
data {
  int<lower=0> N;
  vector[N] y;
}
parameters {
  real<lower=0> s;
}
model {
  s ~ exponential(1);  // prior
  y ~ spread(s);  // no log_lik: one joint term; no replicates: spread_rng
}
