// outcomes: hit 5
functions {
  real part_lpmf(array[] int slice, int start, int end, matrix X, vector beta) {
    return bernoulli_logit_lupmf(slice | X[start:end] * beta);
  }
}
data {
  int<lower=0> N;
  int<lower=1> K;
  matrix[N, K] X;
  array[N] int<lower=0, upper=1> hit;
}
parameters {
  vector[K] beta;
}
model {
  beta ~ normal(0, 1);  // prior
  target += reduce_sum(part_lupmf, hit, 1, X, beta);
}
