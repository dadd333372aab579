// outcomes: u 5
// oracle adds: target += -sum(log(u .* (1 - u)));
data {
  int<lower=0> N;
  vector[N] x;
  vector<lower=0, upper=1>[N] u;
}
parameters {
  real b;
  real<lower=0> s;
}
model {
  b ~ normal(0.5, 2);  // prior
  s ~ exponential(1);  // prior
  logit(u) ~ normal(b * x, s / 2);
}
