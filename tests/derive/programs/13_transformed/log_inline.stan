// outcomes: t 5
// oracle adds: target += -sum(log(t));
data {
  int<lower=0> N;
  vector[N] x;
  vector<lower=0>[N] t;
}
parameters {
  real b;
  real<lower=0> s;
}
model {
  b ~ normal(0.5, 2);  // prior
  s ~ exponential(1);  // prior
  log(t) ~ normal(b * x, s);
}
