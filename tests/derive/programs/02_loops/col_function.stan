// outcomes: Y 6
data {
  int<lower=1> K;
  int<lower=1> J;
  matrix[J, K] Y;
}
parameters {
  vector[K] beta;
  vector[J] alpha;
  vector<lower=0>[J] tau;
}
model {
  beta ~ normal(0, 1);  // prior
  alpha ~ normal(0, 2);  // prior
  tau ~ lognormal(0, 1);  // prior
  for (k in 1:K) col(Y, k) ~ normal(alpha + beta[k], tau);
}
