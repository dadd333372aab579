// outcomes: y 5
data {
  int<lower=0> N;
  int<lower=1> K;
  vector[N] y;
}
parameters {
  real a;
  real<lower=0> s;
  simplex[K] theta;
}
model {
  a ~ normal(0, 1);  // prior
  s ~ exponential(1);  // prior
  for (i in 1:N) target += log_sum_exp({log(theta[1]) + normal_lpdf(y[i] | -2, s), log(theta[2]) + normal_lpdf(y[i] | a, s), log(theta[3]) + cauchy_lpdf(y[i] | 2, s)});
}
