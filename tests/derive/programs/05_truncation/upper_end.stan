// outcomes: y 5
data {
  int<lower=0> N;
  vector[N] x;
  real U;
  vector[N] y;
}
parameters {
  real a;
  real<lower=0> s;
}
model {
  a ~ normal(0, 1);  // prior
  s ~ exponential(1);  // prior
  for (i in 1:N) y[i] ~ student_t(4, a + x[i], s) T[ , U];
}
