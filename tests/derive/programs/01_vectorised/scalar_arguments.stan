// outcomes: ya 5
data {
  int<lower=0> N;
  array[N] real ya;
}
parameters {
  real a;
  real<lower=0> s;
}
model {
  a ~ normal(0, 1);  // prior
  s ~ exponential(1);  // prior
  ya ~ student_t(4, a, s);
}
