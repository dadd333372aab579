// outcomes: y 5
data {
  int<lower=0> N;
  int<lower=1> K;
  vector[N] y;
}
parameters {
  real<lower=0> s;
  vector[K] beta;
  simplex[K] theta;
}
transformed parameters {
  matrix[N, K] lps;
  for (k in 1:K) {
    for (i in 1:N) lps[i, k] = log(theta[k]) + normal_lpdf(y[i] | beta[k] + 2 * k - 4, s);
  }
}
model {
  s ~ exponential(1);  // prior
  beta ~ normal(0, 1);  // prior
  for (i in 1:N) target += log_sum_exp(lps[i]);
}
