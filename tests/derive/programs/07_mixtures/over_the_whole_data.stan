// outcomes: y 1
// check: units
data {
  int<lower=0> N;
  vector[N] y;
}
parameters {
  real a;
  real b;
  real<lower=0> s;
  real<lower=0, upper=1> p;
}
model {
  a ~ normal(0, 1);  // prior
  b ~ normal(0.5, 2);  // prior
  s ~ exponential(1);  // prior
  p ~ beta(2, 3);  // prior
  target += log_mix(p, normal_lpdf(y | a - 1, s), normal_lpdf(y | b + 1, s));  // no log_lik: one joint term
}
