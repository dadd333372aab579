// outcomes: c 5
// needs: cmdstan
data {
  int<lower=0> N;
  int<lower=1> K;
  vector[N] x;
  matrix[N, K] X;
  array[N] int<lower=0> c;
}
parameters {
  real a;
  vector[K] beta;
}
model {
  a ~ normal(0, 1);  // prior
  beta ~ normal(0, 1);  // prior
  c ~ poisson_log_glm(X[2], a + x, beta);
}
