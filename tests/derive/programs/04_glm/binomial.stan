// outcomes: c 5
data {
  int<lower=0> N;
  int<lower=1> K;
  matrix[N, K] X;
  array[N] int<lower=0> trials;
  array[N] int<lower=0> c;
}
parameters {
  real a;
  vector[K] beta;
}
model {
  a ~ normal(0, 1);  // prior
  beta ~ normal(0, 1);  // prior
  c ~ binomial_logit_glm(trials, X, a, beta);
}
