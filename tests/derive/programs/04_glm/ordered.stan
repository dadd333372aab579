// outcomes: pick 5
data {
  int<lower=0> N;
  int<lower=1> K;
  matrix[N, K] X;
  array[N] int<lower=1, upper=K> pick;
}
parameters {
  vector[K] beta;
  ordered[K - 1] cuts;
}
model {
  beta ~ normal(0, 1);  // prior
  cuts ~ normal(0, 2);  // prior
  pick ~ ordered_logistic_glm(X, beta, cuts);
}
