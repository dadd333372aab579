// outcomes: y 5
data {
  int<lower=0> N;
  int<lower=1> K;
  matrix[N, K] X;
  vector<lower=0>[N] se;
  vector[N] y;
}
parameters {
  real a;
  vector[K] beta;
}
model {
  a ~ normal(0, 1);  // prior
  beta ~ normal(0, 1);  // prior
  for (i in 1:N) y[i] ~ normal(a + X[i] * beta, se[i]);
}
