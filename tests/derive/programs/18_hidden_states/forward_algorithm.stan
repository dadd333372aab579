// outcomes: y 1
// check: units
data {
  int<lower=0> N;
  int<lower=1> J;
  vector[N] y;
}
parameters {
  real<lower=0> s;
  real<lower=0, upper=1> p;
  vector[J] alpha;
}
model {
  s ~ exponential(1);  // prior
  p ~ beta(2, 3);  // prior
  alpha ~ normal(0, 2);  // prior
  array[N] vector[J] forward;
  for (j in 1:J) forward[1, j] = -log(J) + normal_lpdf(y[1] | alpha[j], s);
  for (i in 2:N) {
    for (j in 1:J) {
      vector[J] paths;
      for (k in 1:J) paths[k] = forward[i - 1, k] + log(j == k ? p : 1 - p);
      forward[i, j] = log_sum_exp(paths) + normal_lpdf(y[i] | alpha[j], s);
    }
  }
  target += log_sum_exp(forward[N]);  // no log_lik: one joint term; no replicates: hand
}
