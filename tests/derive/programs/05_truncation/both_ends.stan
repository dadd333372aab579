// outcomes: y 5
data {
  int<lower=0> N;
  vector[N] x;
  real L;
  real U;
  vector[N] y;
}
parameters {
  real b;
  real<lower=0> s;
}
model {
  b ~ normal(0.5, 2);  // prior
  s ~ exponential(1);  // prior
  y ~ normal(b * x, 2 * s) T[L, U];
}
