// outcomes: hit 5
data {
  int<lower=0> N;
  int<lower=1> K;
  matrix[N, K] X;
  array[N] int<lower=0, upper=1> hit;
}
parameters {
  real a;
  vector[K] beta;
}
model {
  a ~ normal(0, 1);  // prior
  beta ~ normal(0, 1);  // prior
  for (i in 1:N) hit[i] ~ bernoulli_logit_glm(X[i:i], a, beta);
}
