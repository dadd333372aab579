// outcomes: y 5, t 5
// check: series
data {
  int<lower=0> N;
  vector[N] y;
  vector<lower=0>[N] t;
}
parameters {
  real a;
  real<lower=0> s;
}
model {
  a ~ normal(0, 1);  // prior
  s ~ exponential(1);  // prior
  t ~ lognormal(a, 0.5);
  y - 2 * t ~ normal(0, s);
}
