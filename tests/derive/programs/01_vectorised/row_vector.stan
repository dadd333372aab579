// outcomes: yr 5
data {
  int<lower=0> N;
  int<lower=1> K;
  matrix[N, K] X;
  vector<lower=0>[N] se;
  row_vector[N] yr;
}
parameters {
  vector[K] beta;
}
model {
  beta ~ normal(0, 1);  // prior
  yr ~ logistic(beta' * X', se');
}
