// outcomes: B 2
// check: units
data {
  int<lower=1> K;
  int<lower=1> J;
  int<lower=1> T;
  array[J, T] int<lower=0, upper=1> B;
}
parameters {
  vector[K] beta;
  simplex[K] theta;
}
model {
  beta ~ normal(0, 1);  // prior
  for (j in 1:J) {
    vector[K] lps = log(theta);
    for (k in 1:K) {
      for (i in 1:T) lps[k] += bernoulli_logit_lpmf(B[j, i] | beta[k] + 2 * k - 4);
    }
    target += log_sum_exp(lps);
  }
}
