// An ordinal regression of ratings on standardised predictors.
data {
  int<lower=0> N;
  int<lower=1> K;
  int<lower=2> C;
  matrix[N, K] X;
  array[N] int<lower=1, upper=C> rating;
}
parameters {
  vector[K] beta;
  ordered[C - 1] cutpoints;
}
model {
  beta ~ normal(0, 2);
  cutpoints ~ normal(0, 5);
  rating ~ ordered_logistic(X * beta, cutpoints);
}
