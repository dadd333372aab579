// outcomes: Y 5
data {
  int<lower=1> K;
  int<lower=1> J;
  array[J] int sizes;
  matrix[J, K] Y;
}
parameters {
  real<lower=0> s;
  vector[K] beta;
}
model {
  s ~ exponential(1);  // prior
  beta ~ normal(0, 1);  // prior
  for (j in 1:J) Y[j, 1:sizes[j]] ~ normal(beta[1:sizes[j]] * j, s);
}
