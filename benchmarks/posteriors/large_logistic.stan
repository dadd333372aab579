// A logistic regression as an expert writes it: standardised, with the GLM function.
data {
  int<lower=0> N;
  int<lower=1> K;
  matrix[N, K] X;
  array[N] int<lower=0, upper=1> y;
}
parameters {
  real alpha;
  vector[K] beta;
}
model {
  alpha ~ normal(0, 2.5);
  beta ~ std_normal();
  y ~ bernoulli_logit_glm(X, alpha, beta);
}
