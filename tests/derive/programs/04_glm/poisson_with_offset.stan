// outcomes: c 5
data {
  int<lower=0> N;
  int<lower=1> K;
  matrix[N, K] X;
  vector<lower=0>[N] w;
  array[N] int<lower=0> c;
}
parameters {
  real a;
  vector[K] beta;
}
model {
  a ~ normal(0, 1);  // prior
  beta ~ normal(0, 1);  // prior
  target += poisson_log_glm_lpmf(c | X, a + log(w), beta);
}
