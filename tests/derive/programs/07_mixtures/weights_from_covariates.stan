// outcomes: y 5
data {
  int<lower=0> N;
  int<lower=1> K;
  vector[N] x;
  vector[N] y;
}
parameters {
  real<lower=0> s;
  vector[K] beta;
}
model {
  s ~ exponential(1);  // prior
  beta ~ normal(0, 1);  // prior
  for (i in 1:N) {
    vector[K] lps = log_softmax(beta * x[i]);
    for (k in 1:K) lps[k] += normal_lpdf(y[i] | 2 * k - 4, s);
    target += log_sum_exp(lps);
  }
}
