// outcomes: y 5
// oracle adds: target += -normal_lpdf(x | 0, 10);
data {
  int<lower=0> N;
  vector[N] x;
  vector[N] y;
}
parameters {
  real b;
  real<lower=0> s;
}
model {
  b ~ normal(0.5, 2);  // prior
  s ~ exponential(1);  // prior
  x ~ normal(0, 10);
  y ~ normal(b * x, s);
}
