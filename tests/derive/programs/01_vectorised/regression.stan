// outcomes: y 5
data {
  int<lower=0> N;
  int<lower=1> K;
  matrix[N, K] X;
  vector[N] y;
}
parameters {
  real a;
  real<lower=0> s;
  vector[K] beta;
}
model {
  a ~ normal(0, 1);  // prior
  s ~ exponential(1);  // prior
  beta ~ normal(0, 1);  // prior
  y ~ normal(a + X * beta, s);
}
