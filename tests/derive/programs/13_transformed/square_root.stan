// outcomes: t 5
// oracle adds: target += -sum(log(2 * sqrt(t)));
data {
  int<lower=0> N;
  vector<lower=0>[N] t;
}
parameters {
  real<lower=0> s;
  real<lower=0> phi;
}
model {
  s ~ exponential(1);  // prior
  phi ~ gamma(3, 2);  // prior
  sqrt(t) ~ gamma(2 + phi, 2 + s);  // nothing: cannot be solved
}
