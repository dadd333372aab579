// outcomes: known 3, y 5
// check: series
// priors: unmarked
// data: {"known": [0.3, 1.9, 0.1], "present": [1, 3, 4], "absent": [2, 5]}
data {
  int<lower=0> N;
  int<lower=1> K;
  int<lower=1> J;
  vector[N] y;
  vector[K] known;
  array[K] int present;
  array[J] int absent;
}
parameters {
  real a;
  real<lower=0> s;
  vector[J] unknown;
}
model {
  a ~ normal(0, 1);  // prior
  s ~ exponential(1);  // prior
  vector[N] full;
  full[present] = known;
  full[absent] = unknown;
  full ~ normal(a, 1);
  y ~ normal(2 * full, s);
}
