// outcomes: y 5
// check: series
// data: {"J_lag": [1, 1, 0, 1, 0], "max_lag": 1, "Kar": 1}
data {
  int<lower=0> N;
  int<lower=1> K;
  matrix[N, K] X;
  vector[N] y;
  int<lower=0> Kar;
  int<lower=0> max_lag;
  array[N] int<lower=0> J_lag;
}
parameters {
  real a;
  real<lower=0> s;
  vector[K] beta;
  vector<lower=0.5, upper=1>[Kar] ar;
}
model {
  a ~ normal(0, 1);  // prior
  s ~ exponential(1);  // prior
  beta ~ normal(0, 1);  // prior
  matrix[N, max_lag] Err = rep_matrix(0, N, max_lag);
  vector[N] err;
  vector[N] mu = rep_vector(0.0, N);
  mu += a + X * beta;
  for (n in 1:N) {
    err[n] = y[n] - mu[n];
    for (i in 1:J_lag[n]) {
      Err[n + 1, i] = err[n + 1 - i];
    }
    mu[n] += Err[n, 1:Kar] * ar;
  }
  target += normal_lpdf(y | mu, s);
}
