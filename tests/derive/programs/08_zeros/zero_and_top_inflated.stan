// outcomes: c 5
data {
  int<lower=0> N;
  int<lower=1> K;
  array[N] int<lower=0> c;
}
parameters {
  real<lower=0, upper=1> q;
  simplex[K] theta;
}
model {
  for (i in 1:N) {
    real base = log(theta[3]) + binomial_lpmf(c[i] | 5, q);
    if (c[i] == 0) target += log_sum_exp(log(theta[1]), base);  // no replicates: hand
    else if (c[i] == 5) target += log_sum_exp(log(theta[2]), base);
    else target += base;
  }
}
