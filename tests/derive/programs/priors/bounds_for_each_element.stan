data {
  int<lower=0> N;
  vector<lower=0>[N] se;
  vector[N] lb;
}
parameters {
  vector<lower=lb, upper=lb + se>[N] m;
}
model {
  m ~ student_t(3, 0, 1);
}
