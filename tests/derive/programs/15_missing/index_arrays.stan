// outcomes: known 3
// data: {"known": [0.3, 1.9, 0.1], "present": [1, 3, 4], "absent": [2, 5]}
data {
  int<lower=0> N;
  int<lower=1> K;
  int<lower=1> J;
  vector[N] x;
  vector[K] known;
  array[K] int present;
  array[J] int absent;
}
parameters {
  real b;
  real<lower=0> s;
  vector[J] unknown;
}
transformed parameters {
  vector[N] full;
  full[present] = known;
  full[absent] = unknown;
}
model {
  b ~ normal(0.5, 2);  // prior
  s ~ exponential(1);  // prior
  full ~ normal(b * x, s);
}
