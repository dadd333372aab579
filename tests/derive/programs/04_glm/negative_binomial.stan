// outcomes: c 5
data {
  int<lower=0> N;
  int<lower=1> K;
  matrix[N, K] X;
  array[N] int<lower=0> c;
}
parameters {
  real a;
  real<lower=0> phi;
  vector[K] beta;
}
model {
  a ~ normal(0, 1);  // prior
  phi ~ gamma(3, 2);  // prior
  beta ~ normal(0, 1);  // prior
  c ~ neg_binomial_2_log_glm(X, a, beta, phi + 1);
}
