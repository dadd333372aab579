// outcomes: Y 4
// check: series
data {
  int<lower=1> K;
  int<lower=1> J;
  matrix[J, K] Y;
}
parameters {
  real<lower=0> s;
  vector[J] alpha;
}
model {
  s ~ exponential(1);  // prior
  alpha ~ normal(0, 2);  // prior
  for (k in 2:K) Y[:, k] ~ normal(alpha + 0.8 * Y[:, k - 1], s);
}
