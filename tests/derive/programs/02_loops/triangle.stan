// outcomes: Ya 5
data {
  int<lower=1> K;
  int<lower=1> J;
  array[J, K] real Ya;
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
  for (j in 1:J) {
    for (k in j:K) {
      Ya[j][k] ~ normal(alpha[j] * beta[k], s);
    }
  }
}
