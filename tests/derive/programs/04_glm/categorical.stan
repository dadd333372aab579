// outcomes: pick 5
data {
  int<lower=0> N;
  int<lower=1> K;
  int<lower=1> J;
  matrix[N, K] X;
  array[N] int<lower=1, upper=K> pick;
}
parameters {
  vector[K] beta;
  matrix[J, K] slopes;
}
model {
  beta ~ normal(0, 1);  // prior
  to_vector(slopes) ~ normal(0, 1);
  pick ~ categorical_logit_glm(X[:, 1:J], beta, slopes);
}
