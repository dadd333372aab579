// outcomes: y 5
data {
  int<lower=0> N;
  int<lower=1> K;
  vector[N] y;
}
parameters {
  real<lower=0> s;
  real<lower=0, upper=1> p;
}
model {
  s ~ exponential(1);  // prior
  p ~ beta(2, 3);  // prior
  for (i in 1:N) {
    vector[K] lps;
    real left = 1;
    for (k in 1:K) {
      real share = k < K ? left * p : left;
      lps[k] = log(share) + normal_lpdf(y[i] | 2 * k - 4, s);
      left -= share;
    }
    target += log_sum_exp(lps);  // no replicates: hand
  }
}
