// outcomes: Y 4
// check: series
data {
  int<lower=1> K;
  int<lower=1> J;
  matrix[J, K] Y;
}
parameters {
  real b;
  real<lower=0> s;
  vector[J] alpha;
}
model {
  b ~ normal(0.5, 2);  // prior
  s ~ exponential(1);  // prior
  alpha ~ normal(0, 2);  // prior
  Y[:, 1] ~ normal(alpha, s);
  Y[:, 3] ~ normal(b + Y[:, 1], s);
}
