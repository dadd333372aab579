// outcomes: y 5
// oracle adds: if (max(y) > U) reject("");
data {
  int<lower=0> N;
  vector[N] x;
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
  target += normal_lpdf(y | 1 + b * x, 2 * s);
  target += -normal_lcdf(U | 1 + b * x, 2 * s);
}
