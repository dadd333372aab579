// outcomes: y 5
data {
  int<lower=0> N;
  vector[N] y;
}
parameters {
  real a;
  real b;
  real<lower=0> s;
  real<lower=0, upper=1> p;
}
model {
  a ~ normal(0, 1);  // prior
  b ~ normal(0.5, 2);  // prior
  s ~ exponential(1);  // prior
  p ~ beta(2, 3);  // prior
  for (i in 1:N) target += log_sum_exp(log1m(p / 3) + normal_lpdf(y[i] | a - 2, s), student_t_lpdf(y[i] | 3, b + 1, 0.5) + log(p / 3));
}
