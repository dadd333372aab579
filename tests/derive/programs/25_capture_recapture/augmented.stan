// outcomes: B 2
// check: units
// data: {"B": [[1, 0, 1, 1], [0, 0, 0, 0]]}
data {
  int<lower=1> J;
  int<lower=1> T;
  array[J, T] int<lower=0, upper=1> B;
}
parameters {
  real<lower=0, upper=1> p;
  real<lower=0, upper=1> q;
}
model {
  p ~ beta(2, 3);  // prior
  for (j in 1:J) {
    if (sum(B[j]) > 0) target += log(p) + bernoulli_lpmf(B[j] | q);  // no replicates: hand
    else target += log_sum_exp(log(p) + bernoulli_lpmf(0 | q) * T, log1m(p));
  }
}
