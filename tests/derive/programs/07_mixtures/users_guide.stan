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
model {
  s ~ exponential(1);  // prior
  beta ~ normal(0, 1);  // prior
  vector[K] log_theta = log(theta);
  for (i in 1:N) {
    vector[K] lps = log_theta;
    for (k in 1:K) lps[k] += normal_lpdf(y[i] | beta[k] + k, s);
    target += log_sum_exp(lps);
  }
}
