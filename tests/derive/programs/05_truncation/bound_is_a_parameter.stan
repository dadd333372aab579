// outcomes: t 5
data {
  int<lower=0> N;
  vector<lower=0>[N] t;
}
parameters {
  real a;
  real<lower=0> s;
  real<lower=0, upper=1> p;
}
model {
  a ~ normal(0, 1);  // prior
  s ~ exponential(1);  // prior
  p ~ beta(2, 3);  // prior
  t ~ lognormal(a, s) T[0.3 * p, ];
}
