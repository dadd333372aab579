// outcomes: y 5
data {
  int<lower=0> N;
  int<lower=1> K;
  int<lower=1> J;
  matrix[N, K] X;
  array[N] int<lower=1, upper=J> g;
  vector<lower=0>[N] se;
  vector[N] y;
}
parameters {
  real<lower=0> s;
  vector[K] beta;
  vector[J] alpha;
}
model {
  s ~ exponential(1);  // prior
  beta ~ normal(0, 1);  // prior
  alpha ~ normal(0, 2);  // prior
  y ~ normal_id_glm(X, alpha[g], beta, s * se);
}
