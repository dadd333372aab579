// outcomes: y 3
data {
  int<lower=0> N;
  vector[N] y;
}
parameters {
  real a;
  real b;
  real<lower=0> s;
}
model {
  a ~ normal(0, 1);  // prior
  b ~ normal(0.5, 2);  // prior
  s ~ exponential(1);  // prior
  target += [normal_lpdf(y[1] | a, s), normal_lpdf(y[2] | b, s), cauchy_lpdf(y[3] | a, 2)];
}
