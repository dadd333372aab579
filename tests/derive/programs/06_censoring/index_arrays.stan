// outcomes: t 5
// check: units
// data: {"events": [1, 3, 4], "lost": [2, 5]}
// replicates: unchecked
data {
  int<lower=0> N;
  int<lower=1> K;
  int<lower=1> J;
  vector[N] x;
  vector<lower=0>[N] t;
  array[K] int events;
  array[J] int lost;
}
parameters {
  real b;
  real<lower=0> phi;
}
model {
  b ~ normal(0.5, 2);  // prior
  phi ~ gamma(3, 2);  // prior
  t[events] ~ weibull(phi, exp(b * x[events]));
  target += weibull_lccdf(t[lost] | phi, exp(b * x[lost]));
}
